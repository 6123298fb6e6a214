#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Value, Clone, Copy, Default)]
    struct N(u8);
    impl patchframe::schema::Number for N {
        type Sum = u64;
        type Float = f64;
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Value, Clone, Copy, Default)]
    struct N(u8);
    Ok(())
}
