/* A front end that uses none of dropstat's names itself, as cparser may not. */
void firm_init_stat(unsigned options);
void be_main(void);

int main(void) {
    firm_init_stat(1);
    be_main();
    return 0;
}
