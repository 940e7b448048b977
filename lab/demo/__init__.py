"""./run demo: the four incidents in one throwaway cluster, and their cures."""
