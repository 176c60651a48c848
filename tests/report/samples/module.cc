export module plane.shapes;

export namespace geo {
struct Point {
  Point(int);
  ~Point();
  virtual int x() const;
  template <class T> operator T *() { return nullptr; }
};
Point::Point(int) {}
Point::~Point() {}
int Point::x() const { return 1; }
long area(const Point &, Point corner) { return *static_cast<long *>(corner); }

template <class T> struct Box {
  int put(T, Box) { return 1; }
};
template struct Box<Point>;
}

export struct Tag {};
export int total;
export bool operator==(Tag, Tag) { return true; }
export template <class T> T same(T value) { return value; }
export int next(Tag tag, Tag *, geo::Point) {
  static int count;
  return [](Tag) { return count++; }(same(tag));
}
