-- What guide.lua knows. A sight with a `kind` is another room.

return {
  { words = { "fountain", "噴水" }, at = { 6, 0, 0 }, story = "The fountain has never run dry." },
  { words = { "tower", "塔" }, at = { 0, 0, 9 }, story = "The tower's bell rings at noon." },
  { words = { "game", "ゲーム" }, kind = "minigame" },
}
