from cogsim.cli import main

raise SystemExit(main())
