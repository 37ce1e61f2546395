// Which build this is.
#pragma once

namespace hiroba::app {

extern const char* const kVersion;
extern const char* const kCommit;  // Empty if it was not built from a git checkout.
extern const char* const kCompiler;

}  // namespace hiroba::app
