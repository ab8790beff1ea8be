from synth_gate.cli import main

raise SystemExit(main())
