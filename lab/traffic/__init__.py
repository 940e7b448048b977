"""Real requests through a real proxy, in a network of the lab's own."""
