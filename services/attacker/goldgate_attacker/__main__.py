from goldgate_attacker.service import main

main()
