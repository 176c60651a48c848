/* Holds only what the link line asks for. */
int main(void) { return 0; }
