from goldgate_scorer.service import main

main()
