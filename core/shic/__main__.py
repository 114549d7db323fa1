from shic.cli.main import main

main(prog_name="shic")
