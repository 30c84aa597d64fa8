//! The named structured ops, one a row.

use self::Indexing::{Fixed, Identity, Overridable, Stated, Strided};
use super::body::Formula::{self, Apply, Copy, MultiplyAdd, Pool, QuantizedMultiplyAdd};

/// Where an op's maps come from.
///
/// In a pattern, the letters from `a` on are the loops. Commas part the inputs, `->` leads to the output, `_` is a
/// scalar, and `b+d` is a window: `b * stride + d * dilation`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Indexing {
    /// Element by element, at any rank.
    Identity,
    Fixed(&'static str),
    /// Its windows take the op's `strides` and `dilations`.
    Strided(&'static str),
    /// The default of the op's `indexing_maps`.
    Overridable(&'static str),
    /// The op's `indexing_maps`.
    Stated,
}

/// The one op that computes what its `kind` says, whatever its row does.
pub(super) const ELEMENTWISE: &str = "linalg.elementwise";

pub(super) const NAMED: &[(&str, Formula, Indexing)] = &[
    ("linalg.copy", Copy, Identity),
    ("linalg.fill", Copy, Identity),
    (ELEMENTWISE, Copy, Stated),
    ("linalg.exp", Apply("exp"), Identity),
    ("linalg.log", Apply("log"), Identity),
    ("linalg.abs", Apply("abs"), Identity),
    ("linalg.ceil", Apply("ceil"), Identity),
    ("linalg.floor", Apply("floor"), Identity),
    ("linalg.negf", Apply("negf"), Identity),
    ("linalg.reciprocal", Apply("reciprocal"), Identity),
    ("linalg.round", Apply("round"), Identity),
    ("linalg.sqrt", Apply("sqrt"), Identity),
    ("linalg.rsqrt", Apply("rsqrt"), Identity),
    ("linalg.square", Apply("square"), Identity),
    ("linalg.tanh", Apply("tanh"), Identity),
    ("linalg.erf", Apply("erf"), Identity),
    ("linalg.add", Apply("add"), Identity),
    ("linalg.sub", Apply("sub"), Identity),
    ("linalg.mul", Apply("mul"), Identity),
    ("linalg.div", Apply("div"), Identity),
    ("linalg.div_unsigned", Apply("div_unsigned"), Identity),
    ("linalg.powf", Apply("powf"), Identity),
    ("linalg.select", Apply("select"), Identity),
    ("linalg.max", Apply("max_signed"), Identity),
    ("linalg.min", Apply("min_signed"), Identity),
    ("linalg.contract", MultiplyAdd, Stated),
    ("linalg.matmul", MultiplyAdd, Overridable("a c, c b -> a b")),
    ("linalg.batch_matmul", MultiplyAdd, Overridable("a b d, a d c -> a b c")),
    ("linalg.batch_reduce_matmul", MultiplyAdd, Overridable("a b d, a d c -> b c")),
    ("linalg.quantized_matmul", QuantizedMultiplyAdd, Fixed("a c, c b, _, _ -> a b")),
    ("linalg.mmt4d", MultiplyAdd, Fixed("a c d f, b c e f -> a b d e")),
    ("linalg.batch_mmt4d", MultiplyAdd, Fixed("a b d e g, a c d f g -> a b c e f")),
    ("linalg.quantized_batch_matmul", QuantizedMultiplyAdd, Fixed("a b d, a d c, _, _ -> a b c")),
    ("linalg.matvec", MultiplyAdd, Fixed("a b, b -> a")),
    ("linalg.vecmat", MultiplyAdd, Fixed("b, b a -> a")),
    ("linalg.batch_matvec", MultiplyAdd, Fixed("a b c, a c -> a b")),
    ("linalg.batch_vecmat", MultiplyAdd, Fixed("a c, a c b -> a b")),
    ("linalg.dot", MultiplyAdd, Fixed("a, a -> _")),
    ("linalg.conv_1d", MultiplyAdd, Fixed("a+b, b -> a")),
    ("linalg.conv_2d", MultiplyAdd, Fixed("a+c b+d, c d -> a b")),
    ("linalg.conv_3d", MultiplyAdd, Fixed("a+d b+e c+f, d e f -> a b c")),
    ("linalg.conv_1d_nwc_wcf", MultiplyAdd, Strided("a b+d e, d e c -> a b c")),
    ("linalg.conv_1d_ncw_fcw", MultiplyAdd, Strided("a d c+e, b d e -> a b c")),
    ("linalg.conv_2d_nhwc_hwcf", MultiplyAdd, Strided("a b+e c+f g, e f g d -> a b c d")),
    ("linalg.conv_2d_nhwc_fhwc", MultiplyAdd, Strided("a b+e c+f g, d e f g -> a b c d")),
    ("linalg.conv_2d_nhwc_hwcf_q", QuantizedMultiplyAdd, Strided("a b+e c+f g, e f g d, _, _ -> a b c d")),
    ("linalg.conv_2d_nhwc_fhwc_q", QuantizedMultiplyAdd, Strided("a b+e c+f g, d e f g, _, _ -> a b c d")),
    ("linalg.conv_2d_nchw_fchw_q", QuantizedMultiplyAdd, Strided("a e c+f d+g, b e f g, _, _ -> a b c d")),
    ("linalg.conv_2d_nchw_fchw", MultiplyAdd, Strided("a e c+f d+g, b e f g -> a b c d")),
    ("linalg.conv_2d_ngchw_fgchw", MultiplyAdd, Strided("a b f d+g e+h, c b f g h -> a b c d e")),
    ("linalg.conv_2d_ngchw_gfchw", MultiplyAdd, Strided("a b f d+g e+h, b c f g h -> a b c d e")),
    ("linalg.conv_2d_nhwgc_gfhwc", MultiplyAdd, Strided("a b+f c+g d h, d e f g h -> a b c d e")),
    ("linalg.conv_2d_nhwgc_gfhwc_q", QuantizedMultiplyAdd, Strided("a b+f c+g d h, d e f g h, _, _ -> a b c d e")),
    ("linalg.conv_2d_ngchw_gfchw_q", QuantizedMultiplyAdd, Strided("a b f d+g e+h, b c f g h, _, _ -> a b c d e")),
    ("linalg.conv_3d_ndhwc_dhwcf", MultiplyAdd, Strided("a b+f c+g d+h i, f g h i e -> a b c d e")),
    ("linalg.conv_3d_ndhwc_dhwcf_q", QuantizedMultiplyAdd, Strided("a b+f c+g d+h i, f g h i e, _, _ -> a b c d e")),
    ("linalg.conv_3d_ncdhw_fcdhw", MultiplyAdd, Strided("a f c+g d+h e+i, b f g h i -> a b c d e")),
    ("linalg.depthwise_conv_1d_nwc_wc", MultiplyAdd, Strided("a b+d c, d c -> a b c")),
    ("linalg.depthwise_conv_1d_ncw_cw", MultiplyAdd, Strided("a c b+d, c d -> a c b")),
    ("linalg.depthwise_conv_1d_nwc_wcm", MultiplyAdd, Strided("a b+e c, e c d -> a b c d")),
    ("linalg.depthwise_conv_2d_nhwc_hwc", MultiplyAdd, Strided("a b+e c+f d, e f d -> a b c d")),
    ("linalg.depthwise_conv_2d_nchw_chw", MultiplyAdd, Strided("a d b+e c+f, d e f -> a d b c")),
    ("linalg.depthwise_conv_2d_nhwc_hwc_q", QuantizedMultiplyAdd, Strided("a b+e c+f d, e f d, _, _ -> a b c d")),
    ("linalg.depthwise_conv_2d_nhwc_hwcm", MultiplyAdd, Strided("a b+f c+g d, f g d e -> a b c d e")),
    ("linalg.depthwise_conv_2d_nhwc_hwcm_q", QuantizedMultiplyAdd, Strided("a b+f c+g d, f g d e, _, _ -> a b c d e")),
    ("linalg.depthwise_conv_3d_ndhwc_dhwc", MultiplyAdd, Strided("a b+e c+f d+g h, e f g h -> a b c d h")),
    ("linalg.depthwise_conv_3d_ncdhw_cdhw", MultiplyAdd, Strided("a h b+e c+f d+g, h e f g -> a h b c d")),
    ("linalg.depthwise_conv_3d_ndhwc_dhwcm", MultiplyAdd, Strided("a b+f c+g d+h i, f g h i e -> a b c d i e")),
    ("linalg.pooling_nhwc_sum", Pool("add"), Strided("a b+e c+f d, e f -> a b c d")),
    ("linalg.pooling_nchw_sum", Pool("add"), Strided("a b c+e d+f, e f -> a b c d")),
    ("linalg.pooling_nhwc_max", Pool("max_signed"), Strided("a b+e c+f d, e f -> a b c d")),
    ("linalg.pooling_nhwc_max_unsigned", Pool("max_unsigned"), Strided("a b+e c+f d, e f -> a b c d")),
    ("linalg.pooling_nchw_max", Pool("max_signed"), Strided("a b c+e d+f, e f -> a b c d")),
    ("linalg.pooling_nhwc_min", Pool("min_signed"), Strided("a b+e c+f d, e f -> a b c d")),
    ("linalg.pooling_nhwc_min_unsigned", Pool("min_unsigned"), Strided("a b+e c+f d, e f -> a b c d")),
    ("linalg.pooling_nwc_sum", Pool("add"), Strided("a b+d c, d -> a b c")),
    ("linalg.pooling_ncw_sum", Pool("add"), Strided("a b c+d, d -> a b c")),
    ("linalg.pooling_nwc_max", Pool("max_signed"), Strided("a b+d c, d -> a b c")),
    ("linalg.pooling_nwc_max_unsigned", Pool("max_unsigned"), Strided("a b+d c, d -> a b c")),
    ("linalg.pooling_ncw_max", Pool("max_signed"), Strided("a b c+d, d -> a b c")),
    ("linalg.pooling_nwc_min", Pool("min_signed"), Strided("a b+d c, d -> a b c")),
    ("linalg.pooling_nwc_min_unsigned", Pool("min_unsigned"), Strided("a b+d c, d -> a b c")),
    ("linalg.pooling_ndhwc_sum", Pool("add"), Strided("a b+f c+g d+h e, f g h -> a b c d e")),
    ("linalg.pooling_ndhwc_max", Pool("max_signed"), Strided("a b+f c+g d+h e, f g h -> a b c d e")),
    ("linalg.pooling_ndhwc_min", Pool("min_signed"), Strided("a b+f c+g d+h e, f g h -> a b c d e")),
];
