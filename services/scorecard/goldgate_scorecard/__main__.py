from goldgate_scorecard.service import main

main()
