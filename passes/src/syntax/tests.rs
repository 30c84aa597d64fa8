use super::*;

#[test]
fn prints_what_it_read() {
    for text in [
        "builtin.module()",
        "builtin.module(cse,func.func(canonicalize{top-down=false max-iterations={3}}),any(cse))",
        "any(inline{op-pipelines=func.func(cse,canonicalize{a=1 b}) x='a }' y=\"'\" z=})",
    ] {
        assert_eq!(Pipeline::parse(text).unwrap().to_string(), text);
    }
}

#[test]
fn ignores_white_space_between_tokens() {
    let pipeline = Pipeline::parse(" m (\r\n a ,\u{a0}f( b{  x=1\n y } ) ) \n").unwrap();
    assert_eq!(pipeline.to_string(), "m(a,f(b{x=1 y}))");
}

#[test]
fn says_where_the_text_is_wrong() {
    for (text, message) in [
        ("cse", "expected one anchor op"),
        ("m(a),m(b)", "expected one anchor op"),
        ("m(a,)", "expected a pass or op name at column 5"),
        ("m(a b)", "expected ',' between passes at column 5"),
        ("m(a", "expected ')' at column 4"),
        ("m(a))", "unbalanced ')' at column 5"),
        ("m(a{x=1)", "expected an option name or '}'"),
        ("m(a{x='1})", "missing closing '"),
        (&"m(".repeat(100_000), "more than 256 levels"),
    ] {
        let error = Pipeline::parse(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn reads_flags_with_one_dash_or_two() {
    let call = PassCall::from_flag("-tile=sizes={1,{2,3},'a,b'} name=\"x y\" fast").unwrap();
    assert_eq!(call.to_flag(), "--tile=sizes={1,{2,3},'a,b'} name=\"x y\" fast");
    assert_eq!(call.options[0].list(), ["1", "2,3", "a,b"]);
    assert_eq!(call.options[1].text(), Some("x y"));
    assert_eq!(call.options[2].text(), None);
    assert_eq!(PassCall::from_flag("--a=b={1},{2}").unwrap().options[0].list(), ["1", "2"]);
    assert_eq!(PassCall::from_flag("--cse"), Ok(PassCall::new("cse")));
    assert!(PassCall::from_flag("input.mlir").is_err());
}

#[test]
fn dropping_passes_drops_emptied_nests() {
    let mut pipeline = Pipeline::parse("m(a,f(b,g(c)),h(b))").unwrap();
    assert_eq!(pipeline.passes().iter().map(|call| call.name.as_str()).collect::<String>(), "abcb");
    pipeline.retain_passes(&mut |call| call.name != "b");
    assert_eq!(pipeline.to_flag(), "--pass-pipeline=m(a,f(g(c)))");
}

#[test]
fn any_accepted_text_prints_to_the_same_pipeline() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces = ["a", "b", "(", ")", "{", "}", ",", "=", " ", "'", "\"", "é", "a{b="];
    for _ in 0..20_000 {
        let inner: String = (0..random.usize(..9)).map(|_| random.choice(pieces).unwrap()).collect();
        if let Ok(pipeline) = Pipeline::parse(&format!("m({inner})")) {
            assert_eq!(Pipeline::parse(&pipeline.to_string()), Ok(pipeline), "{inner}");
        }
    }
}
