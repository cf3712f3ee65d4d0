#pragma once

namespace bench {

template <long... Sizes>
struct Shape {};

/// Calls visit(Shape<...>) for each shape that is timed with sizes known at compile time.
template <class Visit>
void for_each_fixed_shape(Visit visit) {
  visit(Shape<4, 10, 1>{});
  visit(Shape<8, 16, 16, 1>{});
  visit(Shape<24, 25, 4>{});
  visit(Shape<7, 13, 3>{});
  visit(Shape<16, 64, 64, 1>{});
  visit(Shape<33, 50, 7>{});
  visit(Shape<64, 128, 128, 10>{});
  visit(Shape<784, 128, 10>{});
}

}  // namespace bench
