from second_brain.cli import main

main()
