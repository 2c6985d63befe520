from goldgate_sandbox_gate.service import main

main()
