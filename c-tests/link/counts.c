/* Counts one event, to show that the library runs. */
void statistics_counter_event(void *, const char *, int);

int main(void) {
    statistics_counter_event(0, "ran", 1);
    return 0;
}
