from locator_healer.cli.main import main

main()
