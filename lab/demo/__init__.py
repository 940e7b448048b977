"""./run demo: each incident, on a throwaway cluster."""
