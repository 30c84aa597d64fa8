use shakedown_ir::{AffineMap, Attribute, Float, FloatKind, Integer, Type};

#[test]
fn every_small_float_survives_f64() {
    for &kind in FloatKind::ALL.iter().filter(|kind| kind.width() <= 16) {
        for bits in (0..1u128 << kind.width()).step_by(if kind.width() == 16 { 7 } else { 1 }) {
            let value = Float::from_bits(kind, bits).unwrap().to_f64();
            let back = Float::from_f64(kind, value);
            assert!(back.bits() == bits || (value.is_nan() && back.to_f64().is_nan()), "{kind:?} {bits:#x}");
        }
    }
}

#[test]
fn rounding_agrees_with_the_hardware() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..20_000 {
        let near_f32 = f64::from(f32::from_bits(rng.u32(..))).to_bits() | rng.u64(..4) << 27;
        for value in [f64::from_bits(near_f32), f64::from_bits(rng.u64(..))].into_iter().filter(|value| !value.is_nan())
        {
            assert_eq!(
                Float::from_f64(FloatKind::F32, value).bits(),
                u128::from((value as f32).to_bits()),
                "{value:e}"
            );
            for wide in [FloatKind::F64, FloatKind::F80, FloatKind::F128] {
                assert_eq!(Float::from_f64(wide, value).to_f64().to_bits(), value.to_bits(), "{wide:?} {value:e}");
            }
        }
    }
}

#[test]
fn formats_without_infinity_overflow_in_their_own_way() {
    assert_eq!(Float::from_f64(FloatKind::F8E4M3FN, 448.0).bits(), 0x7e);
    assert!(Float::from_f64(FloatKind::F8E4M3FN, 500.0).to_f64().is_nan());
    assert_eq!(Float::from_f64(FloatKind::F8E5M2FNUZ, -0.0).bits(), 0);
    assert_eq!(Float::from_f64(FloatKind::F4E2M1FN, 1e9).to_f64(), 6.0);
    assert_eq!(Float::from_f64(FloatKind::F80, 1.0).bits(), 0x3fff_8000_0000_0000_0000);
}

#[test]
fn integers_wrap_to_their_width() {
    let wrapped = |value: i64, ty: &str| Integer::new(value, ty.parse().unwrap()).unwrap().to_i64().unwrap();
    assert_eq!(
        [wrapped(128, "i8"), wrapped(-129, "i8"), wrapped(-1, "ui8"), wrapped(3, "i1"), wrapped(9, "i0")],
        [-128, 127, 255, 1, 0]
    );
    assert!(Integer::new(1, Type::f32()).is_err());
}

#[test]
fn affine_division_rounds_as_mlir_does() {
    let map = |text: &str| -> AffineMap { text.parse::<Attribute>().unwrap().as_affine_map().unwrap().clone() };
    let divide = map("affine_map<(d0)[s0] -> (d0 floordiv s0, d0 ceildiv s0, d0 mod s0)>");
    assert_eq!(divide.evaluate(&[-7, 2]), Some(vec![-4, -3, 1]));
    assert_eq!(divide.evaluate(&[7, 0]), None);
    let composed = divide.compose(&map("affine_map<(d0)[s0] -> (d0 + s0)>")).unwrap();
    assert_eq!(composed.evaluate(&[3, 2, 4]), Some(vec![3, 4, 1]));
}

#[test]
fn replacing_a_type_converts_its_constants() {
    let attribute: Attribute = "[dense<[1.5, 300.0]> : tensor<2xf32>, (f32) -> i1]".parse().unwrap();
    let replaced = attribute.replace_types(&mut |ty| ty.is_float().then(Type::i8)).unwrap();
    assert_eq!(replaced.to_string(), "[dense<[1, 44]> : tensor<2xi8>, (i8) -> i1]");
}

#[test]
fn symbols_are_found_inside_dialect_text() {
    let mut roots = Vec::new();
    let attribute: Attribute = "[@a::@b, #toy.ref<to = @c>, \"@not\"]".parse().unwrap();
    attribute.for_each_symbol(&mut |symbol| roots.push((symbol.root.to_string(), symbol.as_flat().is_some())));
    assert_eq!(roots, [("a".to_owned(), false), ("c".to_owned(), true)]);
}
