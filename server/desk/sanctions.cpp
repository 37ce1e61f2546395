#include "server/desk/sanctions.hpp"

#include <algorithm>

namespace hiroba::desk {

Sanctions::Sanctions(SanctionStore* store, std::vector<Sanction> stored)
    : store_(store), list_(std::move(stored)) {
  std::ranges::sort(list_, {}, &Sanction::id);
  index();
}

std::variant<Sanction, SanctionError> Sanctions::add(Sanction sanction, std::size_t limit,
                                                     UnixTime now) {
  std::vector<Sanction> list = list_;
  std::erase_if(list, [&](const Sanction& old) {
    return !old.holds_at(now) || (old.type == sanction.type && old.target == sanction.target);
  });
  if (list.size() >= limit) {
    return SanctionError{Status::limit, "there are too many bans and mutes; see limits.sanctions"};
  }
  sanction.id = last_id_ + 1;
  sanction.created = now;
  list.push_back(sanction);
  if (auto error = replace(std::move(list), now)) return *error;
  return sanction;
}

std::optional<SanctionError> Sanctions::lift(std::uint64_t id, UnixTime now) {
  std::vector<Sanction> list = list_;
  if (std::erase_if(list, [&](const Sanction& sanction) { return sanction.id == id; }) == 0) {
    return SanctionError{Status::not_found, "there is no such ban or mute"};
  }
  return replace(std::move(list), now);
}

const Sanction* Sanctions::find(SanctionType type, std::string_view identity,
                                const IpAddress& address, UnixTime now) const {
  const Sanction* longest = nullptr;
  const auto consider = [&](const Sanction* sanction) {
    if (sanction->type != type || !sanction->holds_at(now)) return;
    if (longest == nullptr || (longest->expires && sanction->holds_at(*longest->expires))) {
      longest = sanction;
    }
  };
  for (auto [it, end] = by_identity_.equal_range(identity); it != end; ++it) consider(it->second);
  for (const Sanction* sanction : by_range_) {
    if (std::get<AddressRange>(sanction->target).contains(address)) consider(sanction);
  }
  return longest;
}

std::optional<SanctionError> Sanctions::replace(std::vector<Sanction> list, UnixTime now) {
  std::erase_if(list, [&](const Sanction& sanction) { return !sanction.holds_at(now); });
  if (store_ != nullptr) {
    if (auto error = store_->save(list)) return SanctionError{Status::failed, std::move(*error)};
  }
  list_ = std::move(list);
  index();
  return std::nullopt;
}

void Sanctions::index() {
  by_identity_.clear();
  by_range_.clear();
  for (const Sanction& sanction : list_) {
    last_id_ = std::max(last_id_, sanction.id);
    if (const auto* identity = std::get_if<std::string>(&sanction.target)) {
      by_identity_.emplace(*identity, &sanction);
    } else {
      by_range_.push_back(&sanction);
    }
  }
}

}  // namespace hiroba::desk
