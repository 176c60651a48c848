#pragma once

extern volatile unsigned ticks;

void print(const char *text);
void shell(const char *line);
