"""Edit planning, verification and reporting, shared by `heal`, `flaky` and `audit`."""
