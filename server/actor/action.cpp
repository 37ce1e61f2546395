#include "server/actor/action.hpp"

#include "server/actor/job.hpp"

namespace hiroba::actor {

std::string_view to_string(Status status) {
  switch (status) {
    case Status::refused: return "refused";
    case Status::pending: return "pending";
    case Status::started: return "started";
    case Status::finished: return "finished";
    case Status::cancelled: return "cancelled";
    case Status::expired: return "expired";
    case Status::failed: break;
  }
  return "failed";
}

bool Ticket::live() const { return job_ && job_->live(); }
bool Ticket::began() const { return job_->began; }
Status Ticket::status() const { return job_->status; }
const std::string& Ticket::reason() const { return job_->reason; }
const std::string& Ticket::action() const { return job_->name; }
Priority Ticket::priority() const { return job_->priority; }
ActorId Ticket::actor() const { return job_->actor; }
ActorId Ticket::sender() const { return job_->sender; }

}  // namespace hiroba::actor
