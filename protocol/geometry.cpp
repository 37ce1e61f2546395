#include "hiroba/geometry.hpp"

#include <numbers>

namespace hiroba {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

constexpr Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

Quat about(Vec3 axis, float degrees) {
  const double half = std::fmod(double{degrees}, 360) * kRadiansPerDegree / 2;
  const Vec3 v = axis * static_cast<float>(std::sin(half));
  return {v.x, v.y, v.z, static_cast<float>(std::cos(half))};
}

float turn_degrees(double radians) {
  const auto degrees = static_cast<float>(std::fmod(radians / kRadiansPerDegree + 360, 360));
  return degrees < 360 ? degrees : 0;
}

}  // namespace

Quat operator*(Quat a, Quat b) {
  const Vec3 u{a.x, a.y, a.z};
  const Vec3 v{b.x, b.y, b.z};
  const Vec3 product = v * a.w + u * b.w + cross(u, v);
  return {product.x, product.y, product.z, a.w * b.w - dot(u, v)};
}

Vec3 rotate(Quat rotation, Vec3 v) {
  const Vec3 axis{rotation.x, rotation.y, rotation.z};
  const Vec3 twice = cross(axis, v) * 2;
  return v + twice * rotation.w + cross(axis, twice);
}

Quat normalized(Quat q) {
  const float length = std::sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
  if (!std::isnormal(length)) return {};
  return {q.x / length, q.y / length, q.z / length, q.w / length};
}

Quat from_euler(Vec3 degrees) {
  return about({0, 1, 0}, degrees.y) * about({1, 0, 0}, degrees.x) * about({0, 0, 1}, degrees.z);
}

Vec3 to_euler(Quat rotation) {
  const double x = rotation.x;
  const double y = rotation.y;
  const double z = rotation.z;
  const double w = rotation.w;
  const double sin_pitch = 2 * (w * x - y * z);
  if (std::abs(sin_pitch) > 0.999999) {
    // Looking straight up or down, yaw and roll are the same turn: call it all yaw.
    return {sin_pitch > 0 ? 90.0F : 270.0F, turn_degrees(2 * std::atan2(y, w)), 0};
  }
  return {turn_degrees(std::asin(sin_pitch)),
          turn_degrees(std::atan2(2 * (w * y + x * z), 1 - 2 * (x * x + y * y))),
          turn_degrees(std::atan2(2 * (w * z + x * y), 1 - 2 * (x * x + z * z)))};
}

}  // namespace hiroba
