import type { ComponentType } from "preact";
import type { View } from "../protocol";
import { Lines } from "./Lines";
import { Outline } from "./Outline";
import { Points } from "./Points";
import type { PreviewProps } from "./props";
import { Raster } from "./Raster";
import { Sound, Video } from "./Sound";
import { Tokens } from "./Tokens";
import { Listing, Text } from "./Words";

export const PREVIEWS: { [V in View]: ComponentType<PreviewProps<V>> } = {
  image: Raster,
  lines: Lines,
  audio: Sound,
  video: Video,
  points: Points,
  tokens: Tokens,
  text: Text,
  tree: Outline,
  numbers: Listing,
  hex: Listing,
};
