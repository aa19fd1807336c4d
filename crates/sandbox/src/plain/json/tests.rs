use cubby_schema::Schema;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::value::to_raw_value;

use super::*;

fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("name-{index}")).collect()
}

fn shapes() -> impl Strategy<Value = Shape> {
    use Integer::*;
    let mut leaves = Vec::from([U8, U16, U32, U64, S8, S16, S32, S64].map(Shape::Integer));
    leaves.extend([
        Shape::Bool,
        Shape::F32,
        Shape::F64,
        Shape::Char,
        Shape::String,
        Shape::Bytes,
    ]);
    leaves.extend([Shape::Enum(names(3)), Shape::Flags(names(3))]);
    prop::sample::select(leaves).prop_recursive(4, 24, 3, |inner| {
        let maybe = || prop::option::of(inner.clone());
        prop_oneof![
            inner.clone().prop_map(|it| Shape::List(it.into())),
            inner.clone().prop_map(|it| Shape::Option(it.into())),
            inner
                .clone()
                .prop_map(|it| Shape::Option(Shape::Option(it.into()).into())),
            vec(inner.clone(), 1..4).prop_map(Shape::Tuple),
            vec(inner.clone(), 1..4)
                .prop_map(|it| Shape::Record(names(3).into_iter().zip(it).collect())),
            vec(maybe(), 1..4)
                .prop_map(|it| Shape::Variant(names(3).into_iter().zip(it).collect())),
            (maybe(), maybe())
                .prop_map(|(ok, err)| Shape::Result(ok.map(Box::new), err.map(Box::new))),
        ]
    })
}

fn payloads(shape: Option<&Shape>) -> BoxedStrategy<Option<Box<Val>>> {
    shape.map_or(Just(None).boxed(), |shape| {
        values(shape).prop_map(|it| Some(it.into())).boxed()
    })
}

fn values(shape: &Shape) -> BoxedStrategy<Val> {
    match shape.clone() {
        Shape::Bool => any::<bool>().prop_map(Val::Bool).boxed(),
        Shape::Integer(Integer::U8) => any::<u8>().prop_map(Val::U8).boxed(),
        Shape::Integer(Integer::U16) => any::<u16>().prop_map(Val::U16).boxed(),
        Shape::Integer(Integer::U32) => any::<u32>().prop_map(Val::U32).boxed(),
        Shape::Integer(Integer::U64) => (any::<u64>(), 0..64)
            .prop_map(|(it, by)| Val::U64(it >> by))
            .boxed(),
        Shape::Integer(Integer::S8) => any::<i8>().prop_map(Val::S8).boxed(),
        Shape::Integer(Integer::S16) => any::<i16>().prop_map(Val::S16).boxed(),
        Shape::Integer(Integer::S32) => any::<i32>().prop_map(Val::S32).boxed(),
        Shape::Integer(Integer::S64) => (any::<i64>(), 0..64)
            .prop_map(|(it, by)| Val::S64(it >> by))
            .boxed(),
        Shape::F32 => prop::num::f32::ANY.prop_map(Val::Float32).boxed(),
        Shape::F64 => prop::num::f64::ANY.prop_map(Val::Float64).boxed(),
        Shape::Char => any::<char>().prop_map(Val::Char).boxed(),
        Shape::String => any::<String>().prop_map(Val::String).boxed(),
        Shape::Bytes => vec(any::<u8>().prop_map(Val::U8), 0..8)
            .prop_map(Val::List)
            .boxed(),
        Shape::List(item) => vec(values(&item), 0..3).prop_map(Val::List).boxed(),
        Shape::Tuple(items) => Vec::from_iter(items.iter().map(values))
            .prop_map(Val::Tuple)
            .boxed(),
        Shape::Record(fields) => {
            let fields = fields
                .into_iter()
                .map(|(name, shape)| (Just(name), values(&shape)));
            Vec::from_iter(fields).prop_map(Val::Record).boxed()
        }
        Shape::Variant(cases) => prop::sample::select(cases)
            .prop_flat_map(|(name, shape)| (Just(name), payloads(shape.as_ref())))
            .prop_map(|(name, payload)| Val::Variant(name, payload))
            .boxed(),
        Shape::Enum(names) => prop::sample::select(names).prop_map(Val::Enum).boxed(),
        Shape::Flags(names) => prop::sample::subsequence(names, 0..=3)
            .prop_map(Val::Flags)
            .boxed(),
        Shape::Option(inner) => prop_oneof![Just(None), payloads(Some(&inner))]
            .prop_map(Val::Option)
            .boxed(),
        Shape::Result(ok, err) => prop_oneof![
            payloads(ok.as_deref()).prop_map(Ok),
            payloads(err.as_deref()).prop_map(Err)
        ]
        .prop_map(Val::Result)
        .boxed(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 512, ..ProptestConfig::default() })]

    #[test]
    fn every_value_fits_its_schema_and_comes_back_whole(
        (shape, value) in shapes().prop_flat_map(|shape| (Just(shape.clone()), values(&shape)))
    ) {
        let json = to_raw_value(&Typed(&value, &shape)).unwrap();
        let schema = Schema::compile(&to_raw_value(&shape.schema()).unwrap()).unwrap();
        prop_assert_eq!(schema.check(&json), Ok(()));
        prop_assert_eq!(read(serde_json::from_str(json.get()).unwrap(), &shape).unwrap(), value);
    }
}

#[test]
fn a_number_that_would_change_is_refused() {
    for (json, shape) in [
        ("18446744073709551616", Shape::Integer(Integer::U64)),
        ("9007199254740993.0", Shape::Integer(Integer::S64)),
        ("\"-1\"", Shape::Integer(Integer::U64)),
        ("1e39", Shape::F32),
    ] {
        assert!(
            read(serde_json::from_str(json).unwrap(), &shape).is_err(),
            "{json}"
        );
    }
}
