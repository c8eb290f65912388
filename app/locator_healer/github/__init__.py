"""The GitHub REST client and the API operations that the healer uses."""
