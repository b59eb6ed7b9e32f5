from venire.platform.cli import main

main()
