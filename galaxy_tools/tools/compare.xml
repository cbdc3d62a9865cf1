<tool id="mlsupertree_compare" name="mlsupertree compare" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>test one phylogeny against another, or the monophyly of a clade</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements">
        <edam_operation>operation_0325</edam_operation>
    </expand>
    <command detect_errors="exit_code"><![CDATA[@COMPARE@]]></command>
    <expand macro="manifest" datasets="trees"/>
    <inputs>
        <expand macro="trees"/>
        <expand macro="compare_inputs"/>
    </inputs>
    <outputs>
        <expand macro="compare_outputs"/>
    </outputs>
    <tests>
        <!-- Two inputs are closer to the best tree, and one to its rival -->
        <test expect_num_outputs="3">
            <param name="trees" value="inputs/base.nwk" ftype="txt"/>
            <param name="candidates" value="wrappers/best.nwk,wrappers/second_best.nwk" ftype="nhx"/>
            <param name="extras" value="scores,consel"/>
            <output name="output" ftype="tabular">
                <metadata name="column_names" value="tree,log_likelihood,beta,delta,bp,p_kh,p_sh,p_au,wins,losses,p_winning_sites"/>
                <assert_contents>
                    <has_line_matching expression="best.nwk\t.*\t2\t1\t0.875"/>
                    <has_line_matching expression="second_best.nwk\t.*\t1\t2\t0.5"/>
                </assert_contents>
            </output>
            <expand macro="assert_output" name="scores" ftype="tabular">
                <has_line line="tree&#9;best.nwk&#9;second_best.nwk"/>
                <has_n_lines n="6"/>
            </expand>
            <expand macro="assert_output" name="consel" ftype="txt">
                <has_line line="2 5"/>
            </expand>
        </test>
        <test expect_num_outputs="3">
            <param name="trees" value="inputs/base.nwk" ftype="txt"/>
            <param name="clade" value="Avora_prima,Corvel_rubra"/>
            <conditional name="objective">
                <param name="criterion" value="mrp"/>
            </conditional>
            <section name="search">
                <param name="resamples" value="500"/>
            </section>
            <param name="extras" value="compared_trees,summary"/>
            <expand macro="assert_output" name="output" ftype="tabular">
                <has_line_matching expression="with_clade\t22\t1\t.*"/>
                <has_line_matching expression="without_clade\t21\t0\t.*"/>
            </expand>
            <expand macro="assert_output" name="compared_trees" ftype="nhx">
                <has_n_lines n="2"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_text property="verdict" text="undecided"/>
                <has_json_property_with_value property="resamples" value="500"/>
            </expand>
        </test>
        <test expect_failure="true" expect_exit_code="1">
            <param name="trees" value="inputs/base.nwk" ftype="txt"/>
            <expand macro="assert_error" text="Give &quot;Rival trees&quot;, or a &quot;Clade&quot; to test"/>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Tests whether the source trees reject some rival trees, or a clade. The source trees are the
independent observations, and are resampled as sites are in the tests of sequence trees. By default
each source tree is scored by its exact Robinson-Foulds log-likelihood.

Give rival trees, a clade, or both. Rival trees must be fully resolved, and hold all the source
trees' taxa.

@HELP_TOOLS@

@HELP_INPUTS@

**Reading the result**

The table has a row for each tree. A small p-value rejects that tree.

``p_au``
    The approximately unbiased test. Use this one.
``p_sh``
    Shimodaira and Hasegawa's test, which is conservative.
``p_kh``, ``p_winning_sites``
    Kishino and Hasegawa's test, and the exact sign test of ``wins`` and ``losses``. They are valid
    for two trees chosen beforehand. Rely on the second if fewer than 20 source trees tell the trees
    apart.
``delta``, ``bp``
    How far the tree is behind the best, and the share of resamples in which it is best.

For a clade, the rows are ``with_clade`` and ``without_clade``, and the summary's ``verdict`` is
supported, rejected or undecided. Trees that were fitted to the source trees that test them have only
approximate p-values.
    ]]></help>
    <expand macro="citations">
        <citation type="doi">10.1080/10635150290069913</citation>
        <citation type="doi">10.1109/TCBB.2009.32</citation>
    </expand>
</tool>
