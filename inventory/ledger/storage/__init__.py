"""How the ledger reads and writes rows: locks, closed periods, the unit of work, bulk SQL."""
