// The relay's statistics in Prometheus's text format. docs/metrics.md lists them.
#pragma once

#include "server/http/health.hpp"
#include "server/http/service.hpp"

namespace hiroba::http {

struct Scrape {
  net::Statistics statistics;
  ProcessUsage process;
  BuildInfo build;
  Configuration configuration;
  std::chrono::system_clock::time_point started;
  bool ready = false;
};

std::string format_metrics(const Scrape& scrape);

}  // namespace hiroba::http
