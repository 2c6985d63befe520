import gc

gc.disable()  # The imports leave no garbage, and collecting during them costs a tenth of a second.

from goldgate_sandbox_gate.service import main  # noqa: E402

main()
