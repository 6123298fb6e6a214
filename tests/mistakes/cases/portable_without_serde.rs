#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    struct N;
    impl Operator<Tick> for N {
        const NAME: &str = "n";
        type Capability = Portable;
        type Output = Tick;
        fn run(&self, t: &Dataset<Tick>) -> Result<Dataset<Tick>> {
            t.head(1)
        }
    }
    Ok(())
}

fn right() -> Result {
    struct N;
    impl Operator<Tick> for N {
        const NAME: &str = "n";
        type Capability = Runtime;
        type Output = Tick;
        fn run(&self, t: &Dataset<Tick>) -> Result<Dataset<Tick>> {
            t.head(1)
        }
    }
    Ok(())
}
