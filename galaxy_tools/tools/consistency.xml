<tool id="mlsupertree_consistency" name="mlsupertree consistency" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>how often estimators find the true tree as data grow</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements">
        <edam_operation>operation_2426</edam_operation>
    </expand>
    <command detect_errors="exit_code"><![CDATA[@CONSISTENCY@]]></command>
    <inputs>
        <expand macro="consistency_inputs"/>
    </inputs>
    <outputs>
        <expand macro="consistency_outputs"/>
    </outputs>
    <tests>
        <!-- On long alignments parsimony is always wrong, and likelihood always right -->
        <test expect_num_outputs="3">
            <conditional name="design">
                <param name="experiment" value="long-branch"/>
            </conditional>
            <section name="trials">
                <param name="estimators" value="parsimony,cfn-ml"/>
                <param name="sizes" value="100, 30000"/>
                <param name="replicates" value="5"/>
            </section>
            <expand macro="assert_output" name="output" ftype="tabular">
                <has_text_matching expression="\tparsimony\t30000\t5\t0\t"/>
                <has_text_matching expression="\tcfn-ml\t30000\t5\t5\t"/>
            </expand>
            <expand macro="assert_output" name="plot" ftype="pdf">
                <has_size min="5k"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_text property="experiment" text="long-branch"/>
            </expand>
        </test>
        <test expect_num_outputs="2">
            <conditional name="design">
                <param name="experiment" value="custom"/>
                <conditional name="truth">
                    <param name="source" value="history"/>
                    <param name="tree" value="wrappers/best.nwk" ftype="txt"/>
                </conditional>
                <conditional name="process">
                    <param name="model" value="exponential"/>
                    <param name="beta" value="1.5"/>
                </conditional>
            </conditional>
            <section name="trials">
                <param name="sizes" value="50"/>
                <param name="replicates" value="4"/>
                <param name="target" value="0.5"/>
                <param name="seed" value="2"/>
            </section>
            <param name="extras" value="summary"/>
            <expand macro="assert_output" name="output" ftype="tabular">
                <has_text_matching expression="beta = 1.5\trf-median\t50\t4\t4\t"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_value property="target" value="0.5"/>
                <has_json_property_with_value property="seed" value="2"/>
            </expand>
        </test>
        <test expect_num_outputs="1">
            <conditional name="design">
                <param name="experiment" value="mrp"/>
                <param name="beta" value="3"/>
            </conditional>
            <section name="trials">
                <param name="sizes" value="20"/>
                <param name="replicates" value="2"/>
            </section>
            <param name="extras" value_json="[]"/>
            <expand macro="assert_output" name="output" ftype="tabular">
                <has_text_matching expression="beta = 3\tmrp\t20\t2\t2\t"/>
            </expand>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Simulates samples of growing size from a known tree, runs the real estimators on each, and counts how
often they find that tree. A *consistent* estimator's curve rises to 1. An inconsistent one's falls to
0, because more data only make it surer of a wrong tree.

custom
    Your own tree, model and taxon sampling, to learn how many trees or sites you need.
mrp
    On very noisy trees, MRP and the Robinson-Foulds median converge on a wrong tree, and the exact
    likelihood on the right one.
lineage-sorting
    In the anomaly zone the commonest gene tree is not the species tree, which triplets still find.
long-branch
    Parsimony joins two long branches. Likelihood and log-det quartets do not.

**Reading the result**

The table has a row for each model, estimator and sample size. ``share`` is the share of replicates
that gave the true tree, with its confidence interval. ``usual_estimate`` is the tree that was found
most often.
    ]]></help>
    <expand macro="citations"/>
</tool>
