from waggle.cli import main

main(prog_name="waggle")
