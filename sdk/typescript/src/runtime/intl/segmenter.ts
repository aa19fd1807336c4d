/** `Intl.Segmenter`, for graphemes, which are the same in every locale. */

import { Segmenter } from "unicode-segmenter/intl-adapter";

Object.assign(Intl, { Segmenter });
