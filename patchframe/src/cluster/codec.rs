//! Our steps and functions in the plans that Ballista sends.

use super::plan::Requests;
use super::request::Worker;
use crate::column::Wire;
use crate::deferred::Registry;
use crate::deferred::stored::message::{pack, unpack};
use crate::query::fusion::errors::raise;
use crate::query::fusion::kernel::{Kernel, Naming};
use crate::query::fusion::source::Shape;
use crate::query::fusion::work::Work;
use crate::schema::Kind;
use arrow_schema::{Field, Schema};
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::{Result, internal_err};
use datafusion::execution::TaskContext;
use datafusion::logical_expr::ScalarUDF;
use datafusion::physical_plan::ExecutionPlan;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

/// Begins a step of ours. No Protocol Buffers message, as Ballista's are, begins with it.
const OURS: u8 = 0;

#[derive(Default)]
pub struct Codec {
    ballista: BallistaPhysicalExtensionCodec,
    worker: Option<Arc<Worker>>,
    /// On the client: how to read the labels of rows that fail, which may need what only it has.
    pub labels: Mutex<Vec<Wire>>,
}

#[derive(Serialize, Deserialize)]
struct SentShape {
    columns: Vec<(String, Kind)>,
    has_places: bool,
    rows: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct SentKernel<W> {
    work: W,
    gives: Kind,
    labels: Option<usize>,
}

impl Codec {
    pub fn for_executor(worker: Worker) -> Self {
        Self { worker: Some(worker.into()), ..Self::default() }
    }
}

impl PhysicalExtensionCodec for Codec {
    fn try_encode(
        &self,
        step: Arc<dyn ExecutionPlan>,
        out: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let Some(requests) = step.downcast_ref::<Requests>() else {
            return self.ballista.try_encode(step, out, converter);
        };
        let Shape { ref schema, has_places, rows } = requests.shape;
        let columns = schema.fields().iter();
        let columns = columns.map(|it| (it.name().clone(), Kind::Other(it.data_type().clone())));
        out.push(OURS);
        out.extend(
            pack(&SentShape { columns: columns.collect(), has_places, rows }).map_err(raise)?,
        );
        Ok(())
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Arc<dyn ExecutionPlan>],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let ([OURS, bytes @ ..], [input]) = (bytes, inputs) else {
            return self.ballista.try_decode(bytes, inputs, context, converter);
        };
        let SentShape { columns, has_places, rows } =
            unpack(bytes, &Registry::new()).map_err(raise)?;
        let fields =
            columns.into_iter().map(|(name, kind)| Field::new(name, kind.data_type(), true));
        let shape = Shape { schema: Schema::new(Vec::from_iter(fields)).into(), has_places, rows };
        Ok(Requests::over(input.clone(), shape, self.worker.clone()))
    }

    fn try_encode_udf(&self, function: &ScalarUDF, out: &mut Vec<u8>) -> Result<()> {
        let Some(Kernel { work, gives, naming, .. }) = Kernel::behind(function) else {
            return internal_err!("the function {} cannot be sent", function.name());
        };
        let labels = match naming {
            Naming::Here(wire) => wire.as_ref().map(|wire| {
                let mut labels = self.labels.lock();
                labels.push(wire.clone());
                labels.len() - 1
            }),
            Naming::ByClient(number) => *number,
        };
        let gives = Kind::Other(gives.clone());
        out.extend(pack(&SentKernel { work, gives, labels }).map_err(raise)?);
        Ok(())
    }

    fn try_decode_udf(&self, name: &str, bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
        let SentKernel::<Work> { work, gives, labels } =
            unpack(bytes, &Registry::new()).map_err(raise)?;
        let mut kernel = Kernel::named(name.into(), gives.data_type(), work);
        kernel.naming = Naming::ByClient(labels);
        Ok(ScalarUDF::new_from_impl(kernel).into())
    }
}

impl fmt::Debug for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Codec").field(&self.worker).finish()
    }
}
