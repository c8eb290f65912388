"""The `Locator` value: parsing, formatting in each dialect, evaluation and stability rating."""
