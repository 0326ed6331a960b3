from experiments._cli import main

main()
