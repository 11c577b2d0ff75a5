"""How the ledger reads and writes rows: locks, the unit of work, bulk SQL and run-once keys."""
