from goldgate_judge.service import main

main()
