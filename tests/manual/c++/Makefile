app: main.o area.o
	$(CXX) $^ -o $@
