#pragma once

#include <Python.h>

#include <chrono>
#include <thread>

namespace spex {

// Releases the GIL for its lifetime.
//
// Once Python is exiting, it ends a daemon thread that asks for the GIL by unwinding its stack, and
// that aborts the process in a destructor. So the thread sleeps instead, as from Python 3.14 on.
class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil() { take_back(thread_); }

 private:
  struct Sleeper {
    ~Sleeper() {
      while (is_unwinding) std::this_thread::sleep_for(std::chrono::hours(1));
    }
    bool is_unwinding = true;
  };

  // Inlined into a destructor, it could abort without running the sleeper's.
  [[gnu::noinline]] static void take_back(PyThreadState* thread) {
    Sleeper sleeper;
    PyEval_RestoreThread(thread);
    sleeper.is_unwinding = false;
  }

  PyThreadState* const thread_;
};

}  // namespace spex
