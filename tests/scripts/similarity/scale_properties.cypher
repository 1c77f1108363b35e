CREATE (:N {size: 1, pair: [0, 5], odd: [1]}), (:N {size: 5, pair: [4, 5], odd: [1, 2]}), (:N {size: 2});
CALL gds.graph.project('g', 'N', '*', {nodeProperties: ['size', 'pair', 'odd']});

CALL gds.scaleProperties.stream('g', {nodeProperties: ['pair', 'size'], scaler: 'minmax'});
----
| nodeId | scaledProperty   |
| 0      | [0.0, 0.0, 0.0]  |
| 1      | [1.0, 0.0, 1.0]  |
| 2      | [NaN, 0.0, 0.25] |

CALL gds.scaleProperties.stream('g', {nodeProperties: ['odd'], scaler: 'Max'});
----
ProcedureError: node 0 has 1 values and node 1 has 2

CALL gds.scaleProperties.stream('g', {nodeProperties: ['size'], scaler: 'L1Norm'});
----
ProcedureError: Unrecognised scaler type
