"""The experiments that the ledger of Schliserman and Koren names."""
