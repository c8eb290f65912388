import { expect, test } from '@playwright/test';

test('saves the profile', async ({ page }) => {
  await page.goto('/');
  await page.getByTestId('save-profile').click();
  await expect(page.locator('#result')).toHaveText('saved');
});

test('sends an invite', async ({ page }) => {
  await page.goto('/');
  await page.locator('[data-testid="send-invite"]').click();
  await expect(page.locator('#result')).toHaveText('invited');
});

test('signs in', async ({ page }) => {
  await page.goto('/');
  await page.locator("text='Sign In'").click();
  await expect(page.locator('#result')).toHaveText('signed in');
});

test('gets help', async ({ page }) => {
  await page.goto('/');
  await page.locator("text='Get Help'").click();
  await expect(page.locator('#result')).toHaveText('helped');
});

test('exports the orders', async ({ page }) => {
  await page.goto('/');
  await page.locator('#export-orders').click();
  await expect(page.locator('#result')).toHaveText('exported');
});

test('prints the receipt', async ({ page }) => {
  await page.goto('/');
  await page.locator('.print-receipt').click();
  await expect(page.locator('#result')).toHaveText('printed');
});
