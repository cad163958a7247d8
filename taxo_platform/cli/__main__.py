from taxo_platform.cli import main

main()
