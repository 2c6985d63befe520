from goldgate_curator.service import main

main()
