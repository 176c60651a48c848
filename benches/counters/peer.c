/* The cheapest counter that can sit behind a call: not atomic, not per thread, never checked. */
void peer_add(long *counter, long increment) { *counter += increment; }
