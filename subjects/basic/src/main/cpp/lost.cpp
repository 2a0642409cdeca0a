// Loses C++ objects, each with a block of its own. The test that needs this compiles it.
#include <malloc.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace planted {
class Engine {
 public:
  virtual ~Engine() = default;
  std::vector<char> table = std::vector<char>(40000, 'Z');
};
}  // namespace planted

// Prints the usable bytes that it lost.
extern "C" void lose(const char *count) {
  size_t bytes = 0;
  for (long left = std::strtol(count, nullptr, 10); left > 0; left--) {
    auto *engine = new planted::Engine();
    bytes += malloc_usable_size(engine) + malloc_usable_size(engine->table.data());
  }
  std::printf("lost %zu\n", bytes);
  std::fflush(stdout);
}
