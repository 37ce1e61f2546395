// The little vector and quaternion arithmetic that poses need, in Unity's conventions.
#pragma once

#include <cmath>

#include "hiroba/types.hpp"

namespace hiroba {

constexpr Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
constexpr Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
constexpr Vec3 operator*(Vec3 v, float k) { return {v.x * k, v.y * k, v.z * k}; }
constexpr float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline float distance(Vec3 a, Vec3 b) { return std::sqrt(dot(a - b, a - b)); }

// The rotation `b`, then `a`.
Quat operator*(Quat a, Quat b);
Vec3 rotate(Quat rotation, Vec3 v);
// Of length 1. What has no direction, or is not finite, becomes no rotation.
Quat normalized(Quat q);

// Euler angles are in degrees, and applied in the order z, x, y.
Quat from_euler(Vec3 degrees);
// Each angle is in [0, 360).
Vec3 to_euler(Quat rotation);

}  // namespace hiroba
